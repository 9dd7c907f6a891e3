"""The real service under load, on Linux and loopback: python -m benchmarks.service --help"""
