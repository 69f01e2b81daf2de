"""The vector instructions that boosting needs beside `Lanes`.

A cell is four 32-bit integers, added in one instruction. Offsets count elements from the start of
a C-contiguous array, or cells where the name says so, and are not checked.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import models, register_model

from deap_fs.kernels._lanes import LANES, SINGLES, intrinsic

FIELDS = 4
"""The integers in a cell."""

STRIDE = 64
"""The rows that one step of `move_rows` or `equal_bits` covers."""

integer: Any = np.intp
"""Casts to a plain integer. Numba compiles a callee again for a literal or a narrower argument."""

_INT = ir.IntType(32)
_CELL = ir.VectorType(_INT, FIELDS)
_CELLS = ir.VectorType(_INT, FIELDS * LANES)
_BYTES = ir.VectorType(ir.IntType(8), STRIDE)
_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INTEGERS = ir.VectorType(_INT, LANES)


class Cell(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Cell")


CELL = Cell()


@register_model(Cell)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, cell: Cell) -> None:
        super().__init__(manager, cell, _CELL)


def _emitting(signature: Any, emit: Any) -> Any:
    """Build `emit(builder, *arguments)`, where an array arrives as a pointer to its data."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        arguments = [
            context.make_array(kind)(context, builder, value).data
            if isinstance(kind, types.Array)
            else value
            for kind, value in zip(signature.args, values, strict=True)
        ]
        return emit(builder, *arguments)

    return signature, generate


def _cell_at(builder: Any, data: Any, cell: Any) -> Any:
    return builder.gep(builder.bitcast(data, _CELL.as_pointer()), [cell])


def _bytes_at(builder: Any, data: Any, offset: Any) -> Any:
    return builder.bitcast(builder.gep(data, [offset]), _BYTES.as_pointer())


def _shuffle(builder: Any, a: Any, b: Any, order: Any) -> Any:
    return builder.shuffle_vector(a, b, ir.VectorType(_INT, len(order))(list(order)))


def _repeat(builder: Any, byte: Any) -> Any:
    one = builder.insert_element(_BYTES(None), byte, _INT(0))
    return _shuffle(builder, one, one, [0] * STRIDE)


@intrinsic
def poke(typing: Any, array: Any, offset: Any, value: Any) -> Any:
    """Set one element, without the test for a negative index."""

    def emit(builder: Any, data: Any, offset: Any, value: Any) -> None:
        builder.store(value, builder.gep(data, [offset]))

    return _emitting(types.none(array, types.intp, array.dtype), emit)


@intrinsic
def zero_cell(typing: Any) -> Any:
    return _emitting(CELL(), lambda builder: _CELL(None))


@intrinsic
def load_cell(typing: Any, array: Any, cell: Any) -> Any:
    def emit(builder: Any, data: Any, cell: Any) -> Any:
        return builder.load(_cell_at(builder, data, cell), align=4)

    return _emitting(CELL(array, types.intp), emit)


@intrinsic
def store_cell(typing: Any, array: Any, cell: Any, value: Any) -> Any:
    def emit(builder: Any, data: Any, cell: Any, value: Any) -> None:
        builder.store(value, _cell_at(builder, data, cell), align=4)

    return _emitting(types.none(array, types.intp, CELL), emit)


@intrinsic
def add_to_cell(typing: Any, array: Any, cell: Any, half_cells: Any, value: Any) -> Any:
    """Add to the cell that lies `half_cells` past `cell`: an address can scale by 8 bytes only."""

    def emit(builder: Any, data: Any, cell: Any, half_cells: Any, value: Any) -> None:
        halves = builder.bitcast(_cell_at(builder, data, cell), ir.IntType(64).as_pointer())
        address = builder.bitcast(builder.gep(halves, [half_cells]), _CELL.as_pointer())
        builder.store(builder.add(builder.load(address, align=4), value), address, align=4)

    return _emitting(types.none(array, types.intp, types.intp, CELL), emit)


@intrinsic
def plus(typing: Any, a: Any, b: Any) -> Any:
    return _emitting(CELL(CELL, CELL), lambda builder, a, b: builder.add(a, b))


@intrinsic
def minus(typing: Any, a: Any, b: Any) -> Any:
    return _emitting(CELL(CELL, CELL), lambda builder, a, b: builder.sub(a, b))


@intrinsic
def load_fields(typing: Any, array: Any, cell: Any, less: Any) -> Any:
    """Sixteen cells, each minus the cell `less`, as lanes of floats for each of the four fields."""
    result = types.UniTuple(SINGLES, FIELDS)

    def emit(builder: Any, data: Any, cell: Any, less: Any) -> Any:
        address = builder.bitcast(_cell_at(builder, data, cell), _CELLS.as_pointer())
        cells = builder.load(address, align=4)
        fields = ir.ArrayType(_FLOATS, FIELDS)(None)
        for field in range(FIELDS):
            lanes = _shuffle(builder, cells, cells, range(field, FIELDS * LANES, FIELDS))
            lanes = builder.sub(lanes, _shuffle(builder, less, less, [field] * LANES))
            fields = builder.insert_value(fields, builder.sitofp(lanes, _FLOATS), field)
        return fields

    return _emitting(result(array, types.intp, CELL), emit)


@intrinsic
def store_fields(typing: Any, array: Any, cell: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    """Round four sets of lanes to the nearest integers, and store them as sixteen cells."""

    def emit(builder: Any, data: Any, cell: Any, *fields: Any) -> None:
        kind = ir.FunctionType(_FLOATS, [_FLOATS])
        rint = cgutils.get_or_insert_function(builder.module, kind, f"llvm.rint.v{LANES}f32")
        a, b, c, d = (builder.fptosi(builder.call(rint, [x]), _INTEGERS) for x in fields)
        # Pairs first, then pairs of pairs: processors have an instruction for each step.
        order = [side * LANES + lane for lane in range(LANES) for side in range(2)]
        pairs = ir.VectorType(ir.IntType(64), LANES)
        ab, cd = (builder.bitcast(_shuffle(builder, *x, order), pairs) for x in ((a, b), (c, d)))
        address = builder.bitcast(_cell_at(builder, data, cell), _CELLS.as_pointer())
        builder.store(builder.bitcast(_shuffle(builder, ab, cd, order), _CELLS), address, align=4)

    return _emitting(types.none(array, types.intp, *[SINGLES] * FIELDS), emit)


@intrinsic
def look_up(typing: Any, table: Any, offset: Any, keys: Any, at: Any) -> Any:
    """`table[offset + key]` for each of the sixteen bytes from `keys[at]` on."""

    def emit(builder: Any, table: Any, offset: Any, keys: Any, at: Any) -> Any:
        table, keys, lanes = builder.gep(table, [offset]), builder.gep(keys, [at]), _FLOATS(None)
        for lane in map(_INT, range(LANES)):
            key = builder.zext(builder.load(builder.gep(keys, [lane])), offset.type)
            lanes = builder.insert_element(lanes, builder.load(builder.gep(table, [key])), lane)
        return lanes

    return _emitting(SINGLES(table, types.intp, keys, types.intp), emit)


@intrinsic
def split_exponent(typing: Any, x: Any) -> Any:
    """Give m from 1 to 2 and the whole number n for which x = m * 2**n. x must be positive."""

    def emit(builder: Any, x: Any) -> Any:
        bits, shift = builder.bitcast(x, _INTEGERS), _INTEGERS([23] * LANES)
        n = builder.sub(builder.lshr(bits, shift), _INTEGERS([127] * LANES))
        m = builder.bitcast(builder.sub(bits, builder.shl(n, shift)), _FLOATS)
        pair = builder.insert_value(ir.ArrayType(_FLOATS, 2)(None), m, 0)
        return builder.insert_value(pair, builder.sitofp(n, _FLOATS), 1)

    return _emitting(types.UniTuple(SINGLES, 2)(SINGLES), emit)


@intrinsic
def lane_sum(typing: Any, x: Any) -> Any:
    """Add the lanes by halves, in an order that is the same on every processor."""

    def emit(builder: Any, x: Any) -> Any:
        while (n := x.type.count) > 1:
            halves = (_shuffle(builder, x, x, part) for part in (range(n // 2), range(n // 2, n)))
            x = builder.fadd(*halves)
        return builder.extract_element(x, _INT(0))

    return _emitting(x.dtype(x), emit)


@intrinsic
def lane_max(typing: Any, x: Any) -> Any:
    def emit(builder: Any, x: Any) -> Any:
        while (n := x.type.count) > 1:
            a, b = (_shuffle(builder, x, x, part) for part in (range(n // 2), range(n // 2, n)))
            x = builder.select(builder.fcmp_ordered("<", a, b), b, a)
        return builder.extract_element(x, _INT(0))

    return _emitting(x.dtype(x), emit)


@intrinsic
def lane_numbers(typing: Any) -> Any:
    """0, 1, ..., 15."""
    return _emitting(SINGLES(), lambda builder: _FLOATS([float(lane) for lane in range(LANES)]))


@intrinsic
def move_rows(
    typing: Any, leaves: Any, row: Any, bins: Any, at: Any, old: Any, new: Any, low: Any, high: Any
) -> Any:
    """Of 64 rows, move from leaf `old` to leaf `new` those whose bin is from `low` to `high`."""

    def emit(builder: Any, leaves: Any, row: Any, bins: Any, at: Any, *numbers: Any) -> None:
        old, new, low, high = (_repeat(builder, number) for number in numbers)
        address = _bytes_at(builder, leaves, row)
        leaf = builder.load(address, align=1)
        above_low = builder.sub(builder.load(_bytes_at(builder, bins, at), align=1), low)
        inside = builder.icmp_unsigned("<=", above_low, builder.sub(high, low))
        moves = builder.and_(inside, builder.icmp_unsigned("==", leaf, old))
        builder.store(builder.select(moves, new, leaf), address, align=1)

    return _emitting(types.none(leaves, types.intp, bins, types.intp, *[types.uint8] * 4), emit)


@intrinsic
def equal_bits(typing: Any, array: Any, offset: Any, byte: Any) -> Any:
    """A bit for each of 64 bytes, set where it equals `byte`."""

    def emit(builder: Any, data: Any, offset: Any, byte: Any) -> Any:
        found = builder.load(_bytes_at(builder, data, offset), align=1)
        equal = builder.icmp_unsigned("==", found, _repeat(builder, byte))
        return builder.bitcast(equal, ir.IntType(STRIDE))

    return _emitting(types.int64(array, types.intp, types.uint8), emit)


@intrinsic
def lowest_bit(typing: Any, bits: Any) -> Any:
    """The position of the lowest set bit, or 64."""
    signature = types.int64(types.int64)
    return _emitting(signature, lambda builder, bits: builder.cttz(bits, ir.IntType(1)(0)))


@intrinsic
def count_bits(typing: Any, bits: Any) -> Any:
    return _emitting(types.int64(types.int64), lambda builder, bits: builder.ctpop(bits))
