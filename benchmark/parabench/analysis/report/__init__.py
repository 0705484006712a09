"""`parabench report`: whether a result holds by group, by chance, on changed audio and on less data."""
