"""Jobs that report what a pool does with them."""

import os
import time


def eventually(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.02)
    return True


def watched_job(folder):
    """Make a job that leaves a file in `folder` each time it is unpickled, and when released."""

    class Watched:
        def __getstate__(self):
            return {"copy": True}

        def __setstate__(self, state):
            with open(folder / "loaded", "a") as log:
                print(os.getpid(), file=log)
            self.copy = True

        def __call__(self, item):
            time.sleep(0.01)
            return os.getpid()

        def __del__(self):
            if vars(self):
                with open(folder / "released", "a") as log:
                    print(os.getpid(), file=log)

    return Watched()


def process_ids(path):
    return sorted(map(int, path.read_text().split())) if path.exists() else []


def output_setting(_):
    from sklearn import get_config

    return get_config()["transform_output"]
