"""Who reads a change for the gate: ocr, or the reviewer role on a harness."""
