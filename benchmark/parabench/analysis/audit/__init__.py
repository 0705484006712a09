"""`parabench audit`: what, other than the voice, could explain a score on a corpus."""
