"""From text to weighted terms."""
