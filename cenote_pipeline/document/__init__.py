"""The document that every reader makes and the chunker cuts: its model, builder and cleaning."""
