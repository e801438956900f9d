"""The neural networks. Each implements `generators.network.Network`."""
