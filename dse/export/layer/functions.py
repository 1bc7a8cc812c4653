"""Derives the layer's functions for one algorithm from its kernel's operations."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum

from dse.catalog.kernels import Kernel
from dse.catalog.operations import Argument, Interface, Operation
from dse.errors import PointFailure
from dse.export.parameters import parameter_names

CONTEXT, KEY = Argument("context"), Argument("in", "key")
HASH_STEPS = ("init", "compress", "digest")


class Style(StrEnum):
    """How a function gets its buffers to the kernel. Each style is a macro in templates/export/layer/."""

    WHOLE = "whole"  # it copies each buffer that the kernel cannot take as it is
    PIECES = "pieces"  # it passes the message through a small buffer, a few blocks at a time
    HASHING = "hashing"  # it collects the message in blocks, across calls
    STORED_KEY = "stored_key"  # it only copies the key into the context
    OWN = "own"  # the kernel's folder has the code


@dataclass(frozen=True)
class Size:
    """A buffer's length: a constant, plus the length of some field if the function is told one."""

    constant: int
    follows: str | None = None

    def of(self, fields: Mapping[str, bytes]) -> int:
        return self.constant + (len(fields[self.follows]) if self.follows else 0)


@dataclass(frozen=True)
class LayerFunction:
    name: str
    style: Style
    args: tuple[Argument, ...]
    sizes: Mapping[str, Size]  # of each field among its arguments
    op: Operation | None = None  # the kernel's operation that it calls
    then: tuple[str, ...] = ()  # operations that it calls afterwards on the context, such as `invertkey`
    needs: tuple[str, ...] = ()  # the layer's functions that must run before it
    step: int = 1  # the message's length must be a multiple of this
    longest: tuple[tuple[str, int], ...] = ()  # the fields whose lengths the algorithm limits

    @property
    def names(self) -> dict[Argument, str]:
        return dict(zip(self.args, parameter_names(self.args), strict=True))

    @property
    def buffers(self) -> list[Argument]:
        return [arg for arg in self.args if arg.role in ("in", "out")]

    def length_name(self, field: str) -> str:
        return self.names[Argument("len", field)]

    def size_in_c(self, field: str) -> str:
        size = self.sizes[field]
        if size.follows is None:
            return str(size.constant)
        length = self.length_name(size.follows)
        return (
            f"{length} {'+' if size.constant > 0 else '-'} {abs(size.constant)}" if size.constant else length
        )

    @property
    def message(self) -> tuple[Argument, Argument] | None:
        """The output and the input that a caller may put into the same memory."""
        outputs = [arg for arg in self.buffers if arg.role == "out"]
        inputs = [arg for arg in self.buffers if arg.role == "in"]
        return (outputs[0], inputs[0]) if outputs and inputs else None

    @property
    def copies_messages(self) -> bool:
        """Whether the stack that it takes can grow with a length that the caller passes."""
        can_overlap = len(self.buffers) > 1 and any(arg.role == "out" for arg in self.buffers)
        is_never_copied = not can_overlap and all(map(self.takes_any_alignment, self.buffers))
        has_lengths = any(size.follows for size in self.sizes.values())
        return self.style is Style.WHOLE and has_lengths and not is_never_copied

    def takes_any_alignment(self, buffer: Argument) -> bool:
        return self.op is not None and buffer.field in self.op.any_alignment

    @property
    def can_fail(self) -> bool:
        return self.copies_messages or bool(self.bad_lengths) or bool(self.op and self.op.has_result)

    def sized_like(self, fields: Mapping[str, bytes]) -> "LayerFunction":
        """Takes the fixed sizes from a sample, since a `samples.py` may give a field another length."""
        sampled = {
            name: Size(len(fields[name]))
            for name, size in self.sizes.items()
            if name in fields and not size.follows
        }
        return replace(self, sizes={**self.sizes, **sampled})

    @property
    def remarks(self) -> list[str]:
        """Sentences for the header, on what its parameters do not show."""
        found = [
            f"`{self.names[arg]}` has {self.size_in_c(arg.field)} bytes."
            for arg in self.buffers
            if self.sizes[arg.field].follows != arg.field
        ]
        found += [f"`{self.length_name(field)}` is at most {most}." for field, most in self.longest]
        found += [
            f"`{self.names[arg]}` is used where it lies, unless it overlaps another buffer."
            for arg in self.buffers
            if self.copies_messages and self.takes_any_alignment(arg)
        ]
        if self.step > 1 and self.bad_lengths:
            found.append(f"The length must be a multiple of {self.step}.")
        if self.style is Style.HASHING and self.name == "final":
            found.append("It wipes the context too.")
        if self.op and self.op.one_time_key:
            found.append("Never use a key for a second message.")
        return [self.op.help, *found] if self.op and self.op.help else found

    @property
    def bad_lengths(self) -> list[str]:
        """The C conditions under which the kernel must not be called."""
        found = [
            f"{self.length_name(size.follows)} < {-size.constant}"
            for size in self.sizes.values()
            if size.follows and size.constant < 0
        ]
        found += [f"{self.length_name(field)} > {most}" for field, most in self.longest]
        lengths = [self.names[arg] for arg in self.args if arg.role == "len"]
        if self.step > 1 and lengths:
            found += [f"{lengths[0]} == 0", f"{lengths[0]} % {self.step} != 0"]
        return found


def can_hash_in_steps(interface: Interface) -> bool:
    return all(name in interface.ops for name in HASH_STEPS) and interface.ops["compress"].padded


def layer_functions(kernel: Kernel, ops: Collection[str], in_steps: bool) -> dict[str, LayerFunction]:
    """The functions over these operations. With `in_steps`, a hash also gets init, update and final."""
    interface = kernel.interface
    has_known_ciphertexts = any(vector.op == "encrypt" for vector in kernel.vectors)
    if has_known_ciphertexts and not kernel.constants.get("fixed_expansion", True):
        raise PointFailure("its ciphertexts are not all longer than their messages by the same amount")
    chosen = [op for op in interface.ops.values() if op.name in ops]
    functions = []
    if any(_takes_the_key_itself(interface, op) for op in chosen):
        style = Style.OWN if kernel.layer else Style.STORED_KEY
        functions.append(LayerFunction("setkey", style, (CONTEXT, KEY), {"key": _fixed(interface, "key")}))
    if in_steps:
        functions += _hashing(interface, "hash" in ops)
        chosen = [op for op in chosen if op.name not in (*HASH_STEPS, "hash")]
    folded = {op.name: op.part_of for op in chosen if op.part_of in ops and op.args == (CONTEXT,)}
    for op in chosen:
        if op.name not in folded:
            function = _over(kernel, op)
            needs = (name for name in op.needs if name in ops and name not in folded)
            then = tuple(name for name, owner in folded.items() if owner == op.name)
            functions.append(replace(function, then=then, needs=(*function.needs, *needs)))
    return {function.name: function for function in functions}


def _takes_the_key_itself(interface: Interface, op: Operation) -> bool:
    """As an AEAD does. The layer gives such a kernel a context too, so that all ciphers are used alike."""
    has_context = any(CONTEXT in each.args for each in interface.ops.values())
    return KEY in op.args and not (has_context or op.one_time_key)


def _over(kernel: Kernel, op: Operation) -> LayerFunction:
    interface = kernel.interface
    args, needs = list(op.args), []
    if _takes_the_key_itself(interface, op):
        args, needs = [CONTEXT, *(arg for arg in args if arg != KEY)], ["setkey"]
    streams = [arg for arg in args if arg.role in ("in", "out") and _grows(interface, arg.field)]
    is_stream = [arg.role for arg in streams] == ["out", "in"]
    if op.per_block:
        if op.padded or not is_stream:
            raise PointFailure(f"{op.name} works block by block, but not from one message to another")
        args.insert(args.index(streams[1]) + 1, Argument("len", streams[1].field))
    if op.per_block or (kernel.in_pieces and is_stream):
        style = Style.PIECES
    else:
        style = Style.OWN if kernel.layer and not kernel.in_pieces else Style.WHOLE
    told = [arg.field for arg in args if arg.role == "len"]
    sizes = {arg.field: _size(interface, arg.field, told) for arg in args if arg.field}
    step = interface.block_bytes if op.per_block else interface.bytes_step
    longest = tuple(
        (field, interface.fields[field].length(interface.max_bytes, 0))
        for field in told
        if interface.max_bytes is not None and _grows(interface, field)
    )
    return LayerFunction(
        op.name, style, tuple(args), sizes, op, needs=tuple(needs), step=step, longest=longest
    )


def _hashing(interface: Interface, with_whole_messages: bool) -> list[LayerFunction]:
    message = (Argument("in", "input"), Argument("len", "input"))
    digest = Argument("out", "output")
    sizes = {"input": Size(0, "input"), "output": _fixed(interface, "output")}
    steps = {"init": (CONTEXT,), "update": (CONTEXT, *message), "final": (CONTEXT, digest)}
    functions = [LayerFunction(name, Style.HASHING, args, sizes) for name, args in steps.items()]
    if with_whole_messages:
        functions.append(
            LayerFunction("hash", Style.HASHING, (digest, *message), sizes, interface.ops["hash"])
        )
    return functions


def _grows(interface: Interface, field: str) -> bool:
    return bool(interface.bytes_step) and "bytes" in interface.fields[field].size.needs


def _fixed(interface: Interface, field: str) -> Size:
    return Size(int(interface.fields[field].size({"bytes": interface.default_bytes, "ad_bytes": 0})))


def _size(interface: Interface, field: str, told: Collection[str]) -> Size:
    """A field's size is any expression, so we try whether it stays at one distance from a known length."""
    if field in told:
        return Size(0, field)
    lengths = [interface.bytes_step * count or interface.default_bytes for count in (1, 2, 7, 1000)]
    jobs = [{"bytes": length, "ad_bytes": 3 * index} for index, length in enumerate(lengths)]

    def sizes(name: str | None) -> list[int]:
        return [int(interface.fields[name].size(job)) if name else 0 for job in jobs]

    for other in (None, *told):
        distances = {own - known for own, known in zip(sizes(field), sizes(other), strict=True)}
        if len(distances) == 1:
            return Size(distances.pop(), other)
    raise PointFailure(f"the length of its field {field} does not follow from an argument")
