"""The GitHub Action. `action.yml` only installs the package and runs this."""
