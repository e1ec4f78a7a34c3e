"""The array convention, axes, tiles, gaps, containers and threads that every layer shares."""
