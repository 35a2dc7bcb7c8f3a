import json

import click


@click.command("schema")
def command() -> None:
    """Print the specs' JSON Schema, for completion and checks in an editor.

    \b
    Save it:  dsheval schema > dsheval.schema.json
    Then start each spec file with this line:
    # yaml-language-server: $schema=dsheval.schema.json
    """
    from dsheval.spec.schema import json_schema

    click.echo(json.dumps(json_schema(), indent=2))
