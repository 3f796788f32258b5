"""Where replies come from: litellm in this process or a helper process, or a script."""
