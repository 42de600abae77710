from formats.exporting import part, runs

__all__ = ["part", "runs"]
