"""Many files: finding them, then reading, denoising and writing each, with its failure kept to itself."""
