"""Models that are built in a test, compiled with IREE, and compared with what TensorFlow computes."""

import numpy as np

from tf2mlir.converter import convert


def floats(*shape):
    return np.random.default_rng(shape).normal(size=shape).astype("float32")


def integers(bound, *shape):
    return np.random.default_rng(shape).integers(0, bound, shape, "int32")


def load(binary):
    from iree import runtime

    return runtime.load_vm_flatbuffer(binary, driver="local-sync")


def compiled(model, **options):
    return load(convert(model, to="vmfb", **options).to_bytes())


def assert_results(function, arguments, wanted, tolerance=1e-4):
    results = function(*map(np.asarray, arguments))
    results = results if isinstance(results, tuple | list) else [results]
    for index, (result, want) in enumerate(zip(results, map(np.asarray, wanted), strict=True)):
        got = result.to_host()
        assert got.shape == want.shape, f"result {index}"
        if want.dtype.kind in "fc":
            scale = np.abs(want[np.isfinite(want)]).max(initial=0)
            np.testing.assert_allclose(got, want, tolerance, tolerance * scale, err_msg=f"result {index}")
        else:
            np.testing.assert_array_equal(got.astype(want.dtype), want, f"result {index}")


def save(path, function, *arguments, open_batch=False, **tracked):
    """A SavedModel with inputs `a0`... and outputs `o00`..., and the function behind it."""
    import tensorflow as tf

    def flat(*inputs):
        return {f"o{index:02}": value for index, value in enumerate(tf.nest.flatten(function(*inputs)))}

    shapes = [[None, *np.shape(a)[1:]] if open_batch else np.shape(a) for a in arguments]
    specs = [tf.TensorSpec(shapes[index], tf.constant(a).dtype, f"a{index}") for index, a in enumerate(arguments)]
    concrete = tf.function(flat, autograph=False).get_concrete_function(*specs)
    tf.saved_model.save(tf.train.Checkpoint(used=list(concrete.variables), **tracked), str(path), concrete)
    return concrete


def assert_same(path, function, *arguments, calls=1, tolerance=1e-4, **keywords):
    import tensorflow as tf

    original = save(path, function, *arguments, **keywords)
    ours = compiled(path).serving_default
    for _ in range(calls):
        assert_results(ours, arguments, tf.nest.flatten(original(*map(tf.constant, arguments))), tolerance)


def assert_same_v1(path, build, *arguments, calls=1):
    """The same for a TF1 graph, with its own control flow, local variables and an open batch."""
    import tensorflow as tf

    from support.v1_graphs import v1, v1_graph

    with v1_graph(), v1.Session() as session:
        inputs = {f"a{i}": v1.placeholder(a.dtype, [None, *a.shape[1:]]) for i, a in enumerate(arguments)}
        outputs = {f"o{i:02}": tf.identity(v) for i, v in enumerate(tf.nest.flatten(build(*inputs.values())))}
        session.run([v1.global_variables_initializer(), v1.local_variables_initializer()])
        v1.saved_model.simple_save(session, str(path / "v1"), inputs, outputs, v1.local_variables_initializer())
        feeds = dict(zip(inputs.values(), arguments, strict=True))
        runs = [session.run(list(outputs.values()), feeds) for _ in range(calls)]
    ours = compiled(path / "v1", batch_size=len(arguments[0])).serving_default
    for wanted in runs:
        assert_results(ours, arguments, wanted)
