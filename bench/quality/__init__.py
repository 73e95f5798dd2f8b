"""How well halotile restores, beside scikit-image."""
