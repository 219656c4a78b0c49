"""`memwiki open`"""

import click


@click.command("open")
@click.option("--print", "only_print", is_flag=True, help="Print the address and open nothing.")
def command(only_print: bool) -> None:
    """Open the wiki's site in a browser.

    Uses the server of `memwiki compile --watch --serve` if that runs, and the files otherwise.
    """
    import webbrowser

    from memwiki.core.config import load_config
    from memwiki.core.home import Home
    from memwiki.publish.opening import current_address

    home = Home.open()
    address = current_address(home, load_config(home).site.port)
    click.echo(address)
    if not only_print and not webbrowser.open(address):
        click.echo("No browser was found. Open that address yourself.", err=True)
