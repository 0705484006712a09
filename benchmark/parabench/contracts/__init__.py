"""Task, Method, Extractor, Metric and Protocol, and the records that they exchange."""
