"""`tracemend demo`: a small app with real bugs, mended by the real phases."""
