"""MLD-Model (Xie et al., 2023). Training needs jax; a trained model needs only NumPy."""
