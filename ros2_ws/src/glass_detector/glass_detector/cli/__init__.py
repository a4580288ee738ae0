"""The `glass-detector` command. Each subcommand imports heavy libraries only when it runs."""
