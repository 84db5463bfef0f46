"""The bar chart of the manual's page on performance."""

import altair as alt


def save(measurements, title, path):
    bars = [
        {
            "name": name,
            "seconds": found.seconds,
            "label": f"{found.seconds:.2f} s",
            "colour": "#0072B2" if name.startswith("scoreframe") else "#a9afb8",
        }
        for name, found in sorted(measurements.items(), key=lambda pair: pair[1].seconds)
    ]
    base = alt.Chart(alt.Data(values=bars), title=title, width=440, height=alt.Step(26)).encode(
        x=alt.X("seconds:Q", axis=None), y=alt.Y("name:N", sort=None, title=None)
    )
    chart = base.mark_bar().encode(color=alt.Color("colour:N", scale=None))
    chart += base.mark_text(align="left", dx=5, fontSize=12).encode(text="label:N")
    chart.configure_view(stroke=None).configure_axis(labelFontSize=12, ticks=False).save(path)
