"""The files that hold agents: our own, SB3's zips, and ONNX."""
