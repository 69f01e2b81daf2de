"""The workflow of `index`: a case base, tuned and audited."""
