"""TabSyn (Zhang et al., ICLR 2024): a variational autoencoder over cells, and diffusion in its latent space."""
