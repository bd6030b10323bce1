"""Pages for books of two or three pages, which the build's tests write."""

HEAD = "---\nkernelspec: {name: python3, display_name: Python}\n---\n"


def page(code, prose):
    return f"{HEAD}\n# A title\n\n```{{code-cell}} ipython3\n{code}\n```\n\n{prose}\n"
