"""How well and how fast a local store answers, beside its peers. See docs/benchmarks-local.md."""
