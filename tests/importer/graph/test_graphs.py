"""GraphDefs: what each node becomes, and what is refused."""

import os
import re

import numpy as np
import pytest
import tensorflow as tf
from google.protobuf import text_format

from support.command import run
from support.errors import refused
from support.judges import tensorflow_verified
from support.report_models import constant, node, placeholder, write_graph
from support.saved_models import verified_text
from support.v1_graphs import assert_same, saved, session_of, v1, v1_graph
from tf2mlir.converter import convert
from tf2mlir.importer.limits import max_nodes
from tf2mlir.ir.dtypes import DTYPES
from tf2mlir.ir.schema import protos


def codes(path, **options):
    return [diagnostic.code for diagnostic in convert(path, **options).diagnostics]


def from_text(folder, text):
    (folder / "graph.pbtxt").write_text(text)
    return folder / "graph.pbtxt"


def constants(text):
    return re.findall(r"value = (.*?)}>", tensorflow_verified(text))


@pytest.mark.parametrize("dtype", [d for d in DTYPES if d.size and d.name != "float4_e2m1fn"], ids=lambda d: d.name)
def test_constants_equal_those_of_tensorflows_importer(dtype, tmp_path):
    random = np.random.default_rng(0)
    graph, narrow_integer = v1.GraphDef(), dtype.name.removeprefix("u") in ("int2", "int4")
    for size in (0, 1, 6, 300):
        content = random.integers(
            0, 2 if narrow_integer or dtype.kind == "bool" else 256, size * dtype.size, np.uint8
        ).tobytes()
        tensor = {"dtype": dtype.number, "tensor_shape": {"dim": [{"size": size}]}, "tensor_content": content}
        attributes = {"dtype": v1.AttrValue(type=dtype.number), "value": v1.AttrValue(tensor=tensor)}
        graph.node.add(name=f"c{size}", op="Const", attr=attributes)
    path = saved(graph, tmp_path)
    exported = v1.GraphDef.FromString(convert(path, to="graphdef").to_bytes())
    contents = {each.name: each.attr["value"].tensor.tensor_content for each in exported.node}
    assert all(contents[each.name] == each.attr["value"].tensor.tensor_content for each in graph.node)
    if dtype.name.endswith("fnuz"):
        return  # TensorFlow's dialect has these types, but its tf.Const does not take them.
    ours = constants(convert(path, to="tf-executor").text())
    assert len(ours) == 4
    # For these, TensorFlow's importer writes the proto as text, which has more than one spelling.
    if dtype.kind != "quantized" and not narrow_integer:
        assert sorted(ours) == sorted(constants(tf.mlir.experimental.convert_graph_def(graph, "")))


def test_values_in_typed_fields_are_exact_and_the_last_one_repeats(tmp_path):
    def const(name, dtype, values):
        tensor = f"dtype: {dtype} tensor_shape {{ dim {{ size: 4 }} }} {values}"
        dtype = f"attr {{ key: 'dtype' value {{ type: {dtype} }} }}"
        return (
            f"node {{ name: '{name}' op: 'Const' {dtype} attr {{ key: 'value' value {{ tensor {{ {tensor} }} }} }} }}"
        )

    nodes = [
        const("f", "DT_FLOAT", "float_val: [-inf, nan, -0.0]"),
        const("h", "DT_HALF", "half_val: [15360, 32768]"),
        const("i", "DT_INT8", "int_val: [-128, 5]"),
        const("u", "DT_UINT64", "uint64_val: 18446744073709551615"),
        const("c", "DT_COMPLEX64", "scomplex_val: [1, -2]"),
        const("s", "DT_STRING", r"string_val: ['a\377', '']"),
    ]
    text = verified_text(from_text(tmp_path, "\n".join(nodes)))
    for expected in (
        "dense<[0xFF800000, 0x7FC00000, -0.000000e+00, -0.000000e+00]>",
        "dense<[1.000000e+00, -0.000000e+00, -0.000000e+00, -0.000000e+00]> : tensor<4xf16>",
        "dense<[-128, 5, 5, 5]>",
        "dense<18446744073709551615>",
        "dense<(1.000000e+00,-2.000000e+00)>",
        r'dense<["a\FF", "", "", ""]>',
    ):
        assert expected in text


def test_constants_of_one_length_keep_their_own_types_and_values(tmp_path):
    arrays = [np.float32([1, 2]), np.float32([3, 4]), np.int32([5, 6]), np.float32([7, 8]), np.int32([9, 0])]
    with v1_graph() as graph:
        for array in arrays:
            tf.constant(array)
    path = saved(graph.as_graph_def(), tmp_path)
    with session_of(convert(path, to="graphdef").to_bytes()) as running:
        assert_same(running.run([op.outputs[0].name for op in graph.get_operations()]), arrays)


def test_defaults_are_filled_and_derived_attributes_dropped(tmp_path):
    path = write_graph(tmp_path / "g.pb", placeholder("x", (2, 2)), node("y", "MatMul", "x", "x"))
    assert "<{grad_a = false, grad_b = false, transpose_a = false, transpose_b = false}> :" in verified_text(path)


def test_ops_with_several_lists_get_segment_sizes(tmp_path):
    with v1_graph() as graph:
        features = {"a": tf.io.FixedLenFeature([2], tf.float32), "b": tf.io.VarLenFeature(tf.int64)}
        tf.io.parse_example(v1.placeholder(tf.string, [None]), features)
    assert "resultSegmentSizes = array<i32: 1, 1, 1, 1, 0, 0>" in verified_text(saved(graph.as_graph_def(), tmp_path))


def test_output_shapes_type_the_results_unless_a_feed_contradicts_them(tmp_path):
    with v1_graph() as graph:
        tf.negative(v1.placeholder(tf.float32, [8, 2], "x"), "y")
    path = saved(graph.as_graph_def(add_shapes=True), tmp_path)
    assert "-> tensor<8x2xf32>" in verified_text(path)
    assert "(tensor<1x2xf32>) -> tensor<*xf32>" in verified_text(path, inputs="x[1,2]")
    assert "%arg0: tensor<8x2xf32>" in verified_text(path, inputs="x[8,?]")
    assert "shape-overridden" in codes(path, inputs="x[1,2]")


def test_an_old_placeholder_without_dimensions_has_an_unknown_shape(tmp_path):
    graph = protos.GraphDef(node=[placeholder("x", ()), node("y", "Neg", "x")])
    assert "%arg0: tensor<*xf32>" in verified_text(saved(graph, tmp_path))
    graph.versions.producer = 22
    assert "%arg0: tensor<f32>" in verified_text(saved(graph, tmp_path))


def test_locations_name_the_nodes_and_elide_leaves_large_tensors_out(tmp_path):
    path = write_graph(tmp_path / "g.pb", placeholder("x"), constant("w", [1, 2]), node('a"\nb', "Mul", "x", "w"))
    assert r'loc("a\22\0Ab")' in verified_text(path, locations=True)
    assert "dense_resource<__elided__>" in verified_text(path, elide=1)
    assert "dense_resource" not in verified_text(path, elide=2)


def test_devices_are_dropped_unless_asked_for(tmp_path):
    pinned = node("y", "Neg", "x")
    pinned.device = "/job:ps/gpu:1"
    path = write_graph(tmp_path / "g.pb", placeholder("x"), pinned)
    assert "device" not in verified_text(path)
    assert 'device = "/job:ps/device:GPU:1"' in verified_text(path, keep_devices=True)


def test_a_long_chain_in_reverse_order_needs_no_recursion(tmp_path):
    chain = [node(f"n{i}", "Neg", f"n{i - 1}") for i in range(5000, 0, -1)]
    assert convert(write_graph(tmp_path / "g.pb", *chain, placeholder("n0"))).text().count("tf.Neg") == 5000


def test_a_loop_may_carry_a_value_that_is_better_typed_than_its_back_edge(tmp_path):
    with v1_graph() as graph:
        x = v1.placeholder(tf.float32, [2], "x")
        tf.identity(tf.while_loop(lambda y: y[0] < 1, lambda y: tf.constant([1.0, 2.0]), [x]), "y")
    assert "Source : tensor<2xf32>" in verified_text(saved(graph.as_graph_def(), tmp_path), to="tf-executor")


def test_a_generic_function_is_imported_once_for_each_dtype(tmp_path):
    def call(name, dtype):
        attribute = f"value {{ type: {dtype} }} }} }}"
        return (
            f"node {{ name: '{name}_in' op: 'Placeholder' attr {{ key: 'dtype' {attribute}"
            f"node {{ name: '{name}' op: 'Twice' input: '{name}_in' attr {{ key: 'T' {attribute}"
        )

    library = """library { function {
      signature { name: 'Twice' input_arg { name: 'x' type_attr: 'T' } output_arg { name: 'y' type_attr: 'T' }
                  attr { name: 'T' type: 'type' } }
      node_def { name: 'sum' op: 'AddV2' input: ['x', 'x'] attr { key: 'T' value { placeholder: 'T' } } }
      ret { key: 'y' value: 'sum:z:0' } } }"""
    text = verified_text(from_text(tmp_path, call("a", "DT_FLOAT") + call("b", "DT_INT32") + library))
    assert re.findall(r'"tf.AddV2".* -> (.*)', text) == ["tensor<*xf32>", "tensor<*xi32>"]


class TestInterface:
    def entry(self, path, **options):
        found = re.search(
            r'control_outputs = "(.*?)", inputs = "(.*?)", outputs = "(.*?)"', verified_text(path, **options)
        )
        return found[2], found[3], found[1]

    @pytest.fixture
    def training(self, tmp_path):
        with v1_graph() as graph:
            x, label = v1.placeholder(tf.float32, [None, 2], "x"), v1.placeholder(tf.float32, [None, 1], "label")
            v1.placeholder(tf.float32, name="unused")
            logits = tf.matmul(x, v1.get_variable("w", [2, 1], use_resource=False), name="logits")
            tf.cond(tf.reduce_sum(x) > 0, lambda: (logits * 2, logits * 3)[0], lambda: logits, name="choice")
            tf.sigmoid(logits, "probabilities")
            loss = v1.losses.mean_squared_error(label, logits)
            v1.summary.scalar("loss", loss)
            v1.train.AdamOptimizer().minimize(loss, v1.train.get_or_create_global_step(), name="train")
            v1.global_variables_initializer(), v1.report_uninitialized_variables(), v1.train.Saver()
        return saved(graph.as_graph_def(), tmp_path)

    def test_only_the_models_own_sinks_are_outputs(self, training):
        assert self.entry(training) == ("x", "choice/Merge,probabilities", "")
        assert codes(training) == ["inferred-outputs", "inferred-inputs", "variables-without-values"]

    def test_feeds_cut_the_graph(self, training):
        assert self.entry(training, inputs="logits:0", outputs="probabilities") == ("logits:0", "probabilities", "")
        assert "MatMul" not in verified_text(training, inputs="logits:0", outputs="probabilities")

    def test_a_control_output_keeps_its_fan_in(self, training):
        assert self.entry(training, outputs="^train") == ("x,label", "", "train")
        assert "tf.ApplyAdam" in verified_text(training, outputs="^train")

    def test_an_exported_graph_does_not_make_one_fetch_wait_for_another(self, training):
        graph_def = convert(training, outputs="probabilities,^init,^train", to="graphdef").to_bytes()
        with session_of(graph_def) as running:
            feeds = {"x:0": [[1.0, 2.0]], "label:0": [[5.0]]}
            running.run("init")
            first = running.run("probabilities:0", feeds)
            assert running.run("probabilities:0", feeds) == first
            running.run("train", feeds)
            assert running.run("probabilities:0", feeds) > first

    def test_a_graph_without_outputs_is_imported_whole(self, tmp_path):
        with v1_graph() as graph:
            v1.summary.scalar("sum", tf.reduce_sum(v1.placeholder(tf.float32, name="x")))
        path = saved(graph.as_graph_def(), tmp_path)
        assert "no-outputs" in codes(path)
        assert "tf.ScalarSummary" in verified_text(path)

    def test_an_unknown_tensor_gets_the_nearest_match(self, training):
        with refused("unknown-tensor", "did you mean 'probabilities'"):
            convert(training, outputs="probabilites")
        with refused("bad-output-index", "logits", "index 1"):
            convert(training, outputs="logits:1")
        with refused("repeated-name", "x:0"):
            convert(training, inputs="x,x:0")


class TestCustomOps:
    DEFINITION = """op { name: 'Scale' input_arg { name: 'x' type_attr: 'T' } output_arg { name: 'y' type_attr: 'T' }
        attr { name: 'T' type: 'type' } attr { name: 'by' type: 'int' default_value { i: 3 } } }"""

    @pytest.fixture
    def path(self, tmp_path):
        nodes = [placeholder("x"), node("plain", "Neg", "x"), node("a", "Scale", "x"), node("b", "Shift", "a")]
        return write_graph(tmp_path / "g.pb", *nodes)

    def test_unreached_ones_do_no_harm(self, path):
        assert "tf.Neg" in verified_text(path, outputs="plain")

    def test_all_reached_ones_are_listed(self, path):
        with refused("undefined-op", "'Scale'", "node: a", "'Shift'", "node: b", "--op-defs", "g.pb"):
            convert(path, outputs="b")

    def test_a_definition_lets_one_import(self, path, tmp_path):
        (tmp_path / "ops.pbtxt").write_text(self.DEFINITION)
        options = {"outputs": "a", "op_defs": tmp_path / "ops.pbtxt"}
        assert '"tf.Scale"(%arg0) {T = f32, by = 3 : i64}' in verified_text(path, **options)
        assert "custom-op" in codes(path, **options)

    def test_one_in_a_function_has_its_call_path(self, tmp_path):
        inner = tf.function(lambda x: tf.negative(x, name="deep"))
        graph = tf.function(lambda x: inner(x)).get_concrete_function(tf.TensorSpec([])).graph.as_graph_def()
        next(each for each in graph.library.function[0].node_def if each.name == "deep").op = "Missing"
        with refused("undefined-op", "'Missing'", "call path: PartitionedCall -> deep@"):
            convert(saved(graph, tmp_path))


@pytest.mark.parametrize(
    ("code", "word", "nodes"),
    [
        ("graph-cycle", "a -> b -> a", [node("a", "Neg", "b"), node("b", "Neg", "a"), node("c", "Neg", "a")]),
        ("graph-cycle", "a -> a", [placeholder("x"), node("a", "Neg", "x", "^a")]),
        ("duplicate-node", "'x'", [placeholder("x"), node("x", "Neg", "x")]),
        ("missing-node", "did you mean 'input'", [placeholder("input"), node("y", "Neg", "inputs")]),
        ("bad-output-index", "output 3", [placeholder("x"), node("y", "Neg", "x:3")]),
        ("bad-node", "takes 2 inputs", [placeholder("x"), node("y", "AddV2", "x")]),
        ("bad-attribute", "'T'", [placeholder("x"), node("y", "Neg", "x", attributes="")]),
        ("empty-graph", "computes nothing", [placeholder("x")]),
    ],
)
def test_a_broken_graph_is_refused(code, word, nodes, tmp_path):
    with refused(code, word, "g.pb"):
        convert(write_graph(tmp_path / "g.pb", *nodes))


class TestLimits:
    def const(self, tmp_path, tensor):
        attributes = f"attr {{ key: 'dtype' value {{ type: DT_FLOAT }} }} attr {{ key: 'value' value {{ {tensor} }} }}"
        return write_graph(tmp_path / "g.pb", node("c", "Const", attributes=attributes))

    def test_a_huge_splat_stays_a_splat(self, tmp_path):
        path = self.const(tmp_path, "tensor { dtype: DT_FLOAT tensor_shape { dim { size: 1000000000000 } } }")
        assert len(convert(path).text()) < 1000

    def test_a_huge_padded_constant_is_refused(self, tmp_path):
        shape = "tensor_shape { dim { size: 1000000000000 } }"
        with refused("limit-exceeded", "node: c"):
            convert(self.const(tmp_path, f"tensor {{ dtype: DT_FLOAT {shape} float_val: [1, 2] }}"))

    def test_a_huge_fan_out_is_refused(self, tmp_path):
        attributes = "attr { key: 'T' value { type: DT_FLOAT } } attr { key: 'num' value { i: 2000000000 } }"
        with refused("bad-attribute", "at most"):
            convert(write_graph(tmp_path / "g.pb", placeholder("x"), node("y", "Unpack", "x", attributes=attributes)))

    def test_many_large_fan_outs_count_against_the_node_limit(self, tmp_path):
        attributes = "attr { key: 'T' value { type: DT_FLOAT } } attr { key: 'num' value { i: 200000 } }"
        nodes = [node(f"y{i}", "Unpack", "x", attributes=attributes) for i in range(1000)]
        with refused("limit-exceeded"):
            convert(write_graph(tmp_path / "g.pb", placeholder("x"), *nodes))

    def test_the_node_limit_holds(self, tmp_path):
        path = write_graph(tmp_path / "g.pb", placeholder("x"), *(node(f"y{i}", "Neg", "x") for i in range(9)))
        token = max_nodes.set(5)
        try:
            with refused("limit-exceeded", "more than 5"):
                convert(path)
        finally:
            max_nodes.reset(token)


def test_debug_info_reaches_locations_and_errors(tmp_path):
    info = """files: ['layers.py', 'train.py']
        traces { key: 'y@' value {
            file_line_cols { file_index: 0 line: 7 } file_line_cols { file_index: 1 line: 9 } } }"""
    (tmp_path / "debug.pb").write_bytes(text_format.Parse(info, protos.GraphDebugInfo()).SerializeToString())
    path = write_graph(tmp_path / "g.pb", placeholder("x"), node("y", "Neg", "x"))
    text = verified_text(path, debug_info=tmp_path / "debug.pb", locations=True)
    assert 'loc("y"(callsite("layers.py":7:0 at "train.py":9:0)))' in text
    path = write_graph(tmp_path / "bad.pb", placeholder("x"), node("y", "Mystery", "x"))
    with refused("undefined-op", "at layers.py:7", "at train.py:9"):
        convert(path, debug_info=tmp_path / "debug.pb")


def test_shape_inference_follows_the_feeds_and_reports_conflicts(tmp_path):
    with v1_graph() as graph:
        x = v1.placeholder(tf.float32, [None, None], "x")
        product = tf.matmul(x, np.ones((64, 64), np.float32), name="product")
        looped = tf.while_loop(lambda y: tf.reduce_sum(y) < 9, lambda y: y * 2, [product])
        tf.reshape(looped, [-1, 8, 8], "y")
    path = saved(graph.as_graph_def(), tmp_path)
    assert re.search(r'"tf.MatMul".* -> tensor<3x64xf32>', verified_text(path, inputs="x[3,64]", shape_inference=True))
    with refused("shape-conflict", "node: product", "64"):
        convert(path, inputs="x[3,5]", shape_inference=True)


def test_the_same_graph_gives_the_same_bytes_in_every_process(tmp_path):
    function = tf.function(lambda x: tf.cond(x[0, 0] > 0, lambda: tf.matmul(x, x), lambda: tf.nn.leaky_relu(x)))
    path = saved(function.get_concrete_function(tf.TensorSpec([2, 2])).graph.as_graph_def(), tmp_path)
    texts = {run("convert", path, env={**os.environ, "PYTHONHASHSEED": str(seed)}).stdout for seed in range(3)}
    assert texts == {convert(path).text()}
