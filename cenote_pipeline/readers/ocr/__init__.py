"""Reading pictures of text with Tesseract. `recognition` does it; this module stays light."""

from cenote_pipeline.readers.ocr.tesseract import ocr_fingerprint

__all__ = ["ocr_fingerprint"]
