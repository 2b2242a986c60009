from .style import use_style as use_style
