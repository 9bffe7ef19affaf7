"""`nerlib query`."""

import click

from pipeline.beam_options import split_positionals
from pipeline.paths import is_remote


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED, metavar="DIR [SQL]")
@click.option("--format", "form", type=click.Choice(["table", "csv", "json"]), default="table", show_default=True)
@click.option("--top", type=click.IntRange(1), default=10, show_default=True, help="Entities a type, without SQL.")
def command(arguments: tuple[str, ...], form: str, top: int) -> None:
    """Run SQL on the output of `nerlib tag`, or list its top entities.

    DuckDB runs it, on the views `documents` (a row a document) and `entities` (a row an entity). DIR may be on any
    Beam file system, with Beam's options for it, such as --s3_endpoint_url.
    """
    from pipeline.query import results
    from pipeline.query.database import open_output, top_entities

    positionals, beam_arguments = split_positionals(arguments)
    if len(positionals) not in (1, 2):
        raise click.UsageError("Give the output folder and, if you like, SQL in quotes.")
    folder, *sql = positionals
    if beam_arguments or is_remote(folder):
        from pipeline.runners import Runner

        Runner(beam_arguments=beam_arguments)  # It points Beam's file systems at the options.
    with open_output(folder) as output:
        if output.warning:
            click.echo(output.warning, err=True)
        result = output.connection.sql(sql[0] if sql else top_entities(top))
        if result is not None:  # A statement such as COPY has no result.
            {"table": results.print_table, "csv": results.print_csv, "json": results.print_json}[form](result)
