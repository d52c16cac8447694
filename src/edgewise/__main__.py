from edgewise.cli.app import app

app(prog_name="edgewise")
