"""Saving models with TensorFlow, and calling what we export from them."""

import numpy as np
import tensorflow as tf

from support.judges import tensorflow_verified
from support.v1_graphs import session, v1
from tf2mlir.converter import convert


def save_v1(graph, folder, signatures, *, edit=None, **keywords):
    """`signatures` maps each key to its inputs and outputs. `edit` may change the SignatureDefs first."""
    with session(graph) as running:
        running.run(v1.global_variables_initializer())
        builder = v1.saved_model.Builder(str(folder))
        defs = {key: v1.saved_model.predict_signature_def(*sides) for key, sides in signatures.items()}
        if edit:
            edit(defs)
        builder.add_meta_graph_and_variables(running, ["serve"], defs, **keywords)
        builder.save()
    return folder


def save_v2(module, folder, **keywords):
    tf.saved_model.save(module, str(folder), **keywords)
    return folder


def verified_text(model, **options):
    text = convert(model, **options).text()
    tensorflow_verified(text)
    return text


def exported(model, folder, **options):
    """The signatures of the model after a trip through MLIR, each taking and giving arrays."""
    verified_text(model, **options)
    convert(model, to="saved-model", **options).write(folder)
    loaded = tf.saved_model.load(str(folder))

    def caller(key):
        def call(**inputs):
            results = loaded.signatures[key](**{name: tf.constant(value) for name, value in inputs.items()})
            return {name: np.asarray(value).tolist() for name, value in results.items()}

        return call

    return {key: caller(key) for key in loaded.signatures}
