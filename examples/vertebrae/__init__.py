"""The stages of spine.py. A point is a complex number, column + row * 1j, in pixels."""
