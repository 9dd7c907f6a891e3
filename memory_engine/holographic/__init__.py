"""The holographic memory: binding, encoding, the substrate, resonance and plasticity."""
