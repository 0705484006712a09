"""The hardware, the precision, the model hub and where jobs run."""
