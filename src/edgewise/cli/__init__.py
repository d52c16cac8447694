"""The `edgewise` command. It holds no statistics."""
