import pytest

import lsqbench


@pytest.fixture
def read(tmp_path):
    """Load text or bytes as a file, raw and whole, so that X holds the cells as they were read."""

    def read(content, name="table.csv", **settings):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return lsqbench.load(path, **{"target": "y", "test_size": 0, "scale": False, "intercept": False, **settings})

    return read


@pytest.fixture
def read_cells(read):
    """Load cells as the column x of a table."""

    def read_cells(cells, separator=";", **settings):
        lines = [f'"{cell}"{separator}{row * 7 % 11}\n' for row, cell in enumerate(cells)]
        return read(f"x{separator}y\n" + "".join(lines), **settings)

    return read_cells


@pytest.fixture
def flats():
    """Rooms, area and price. With an intercept, R² is 0.9721090142."""
    rooms = [3, 4, 2, 5, 3, 2, 4, 3, 3, 2, 5, 3]
    areas = [61, 98, 47, 120, 83, 66, 91, 75, 88, 52, 104, 71]
    prices = [210, 340, 155, 420, 275, 198, 365, 240, 300, 180, 390, 255]
    return list(zip(rooms, areas, prices, strict=True))
