"""From texts to vectors, by a model on this machine or behind an endpoint."""

from cenote_pipeline.embedding.model import Embedder, Model


def open_embedder(model: Model) -> Embedder:
    if model.url:
        from cenote_pipeline.embedding.endpoint import Endpoint

        return Endpoint(model)
    from cenote_pipeline.embedding.local import load_model

    return load_model(model)
