"""Seeded random TensorFlow programs with variables, conds, loops and nested functions.

Every value is a float32 matrix of one shape. Branches and trip counts depend on integers only, so that rounding
cannot change a program's path.
"""

import random
from contextlib import nullcontext

import numpy as np
import tensorflow as tf

from support.saved_models import save_v1
from support.v1_graphs import v1, v1_graph

SHAPE = (2, 3)
STYLES = ("signatures", "object-graph", "v1-resource", "v1-ref")

_ARITHMETIC = (
    lambda a, b: a + b,
    lambda a, b: a - 0.5 * b,
    lambda a, b: tf.tanh(a) * b,
    lambda a, b: tf.maximum(a, b),
    lambda a, b: tf.concat([a[1:], b[:1]], 0),
    lambda a, b: a - tf.reduce_mean(b, 1, keepdims=True),
    lambda a, b: tf.identity_n([a, b])[1] * 1.0 + 0.0,
    lambda a, b: tf.stack(tf.unstack(a)[::-1]),
)


class Program:
    """A function is a block; a block is a list of steps; a step takes the values so far and `n`, and gives a value."""

    def __init__(self, seed, make_variable, in_graph):
        self.chance, self.in_graph = random.Random(seed), in_graph
        values = np.random.default_rng(seed)
        self.state = [make_variable(values.uniform(-1, 1, SHAPE).astype(np.float32)) for _ in range(3)]
        self.weights = make_variable(values.uniform(-1, 1, (3, 3)).astype(np.float32))
        self.count = make_variable(np.int32(seed % 3))
        self.functions = []

    def block(self, depth):
        kinds = [self.arithmetic] * 3 + [self.read, self.read, self.write, self.write, self.tick, self.dense]
        kinds += [self.cond, self.cond, self.case, self.loop, self.scan, self.call, self.call] * (depth > 0)
        steps = [self.chance.choice(kinds)(depth - 1) for _ in range(self.chance.randint(1, 2 + 2 * depth))]
        picks = [(self.chance.randrange(99), self.chance.randrange(99)) for _ in steps]
        result = self.chance.randrange(99)

        def run(a, b, n):
            values = [a, b]
            for step, (i, j) in zip(steps, picks, strict=True):
                with self.after(values):
                    values.append(step(values[i % len(values)], values[j % len(values)], n))
            with self.after(values):
                return tf.tanh(values[-1] + 0.5 * values[result % len(values)])

        return run

    def after(self, values):
        """A V1 graph orders nothing by itself."""
        return tf.control_dependencies(values[-2:]) if self.in_graph else nullcontext()

    def done(self, update, value):
        with self.after([update]):
            return tf.identity(value)

    def value_of(self, variable):
        """A copy, since a ref variable's value changes under its readers."""
        return tf.negative(tf.negative(tf.identity(variable.read_value()) + 1) + 1)

    def selector(self):
        offset, uses_state = self.chance.randrange(3), self.chance.random() < 0.5
        return self.chance.choice(
            [
                lambda n: tf.constant(offset),
                *[lambda n: (n + offset + (self.value_of(self.count) if uses_state else 0)) % 3] * 4,
            ]
        )

    def arithmetic(self, _):
        function = self.chance.choice(_ARITHMETIC)
        return lambda a, b, n: function(a, b)

    def dense(self, _):
        return lambda a, b, n: tf.matmul(a, self.weights)

    def read(self, _):
        variable = self.chance.choice(self.state)
        return lambda a, b, n: a + self.value_of(variable)

    def write(self, _):
        variable = self.chance.choice(self.state)
        update = self.chance.choice(
            [
                lambda a, n: variable.assign(a + 0.25),
                lambda a, n: variable.assign_add(a),
                lambda a, n: variable.assign_sub(a),
                lambda a, n: variable.scatter_update(tf.IndexedSlices(a[:1], [n % 2])),
            ]
        )
        return lambda a, b, n: self.done(update(a, n), b)

    def tick(self, _):
        return lambda a, b, n: self.done(self.count.assign_add(1), a)

    def cond(self, depth):
        select, then, otherwise = self.selector(), self.block(depth), self.block(depth)
        passes_through = self.chance.random() < 0.3

        def step(a, b, n):
            second = (lambda: b) if passes_through else (lambda: otherwise(a, b, n))
            return tf.cond(select(n) > 0, lambda: then(a, b, n), second)

        return step

    def case(self, depth):
        if self.in_graph:
            return self.cond(depth)
        select, blocks = self.selector(), [self.block(depth) for _ in range(3)]
        return lambda a, b, n: tf.switch_case(select(n), [lambda block=block: block(a, b, n) for block in blocks])

    def loop(self, depth):
        select, body = self.selector(), self.block(depth)

        def step(a, b, n):
            trips = select(n)
            _, x, y = tf.while_loop(lambda i, x, y: i < trips, lambda i, x, y: (i + 1, y, body(x, y, n + i)), (0, a, b))
            return x + y

        return step

    def scan(self, depth):
        body = self.block(depth)
        return lambda a, b, n: tf.reduce_sum(tf.scan(lambda x, y: body(x, y, n), tf.stack([a, b]), b), 0)

    def call(self, depth):
        if self.in_graph:
            function = tf.function(self.chance.choice(_ARITHMETIC), autograph=False)
            return lambda a, b, n: function(a, b)
        if not self.functions or self.chance.random() < 0.6:
            self.functions.append(tf.function(self.block(depth), autograph=False))
        return self.chance.choice(self.functions)


def save_program(seed, style, path):
    """A SavedModel with the functions `f` and `g`, which share variables."""
    specs = [tf.TensorSpec(SHAPE, name="a"), tf.TensorSpec(SHAPE, name="b"), tf.TensorSpec((), tf.int32, "n")]
    if style.startswith("v1"):
        return _save_graph(seed, style == "v1-resource", specs, path)
    program, root = Program(seed, tf.Variable, in_graph=False), tf.Module()
    root.variables_ = [*program.state, program.weights, program.count]
    root.f, root.g = (tf.function(program.block(depth), specs, autograph=False) for depth in (2, 1))
    tf.saved_model.save(root, str(path), signatures={"f": root.f, "g": root.g} if style == "signatures" else {})
    return path


def _save_graph(seed, use_resource, specs, path):
    with v1_graph() as graph:
        program = Program(seed, lambda value: v1.Variable(value, use_resource=use_resource), in_graph=True)
        inputs = {spec.name: v1.placeholder(spec.dtype, spec.shape, spec.name) for spec in specs}
        signatures = {name: (inputs, {"y": program.block(depth)(**inputs)}) for name, depth in (("f", 2), ("g", 1))}
        return save_v1(graph, path, signatures)
