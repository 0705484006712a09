"""The pages that `parabench audit` and `parabench report` write. Each is one file."""
