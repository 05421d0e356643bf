"""Sparse Cholesky factorisation by 6 x 6 blocks, one row of them for each body, and solving with the factor."""

from ...kernel.program import entry
from ...kernel.spatial import cholesky, less_product, less_square, solve_lower, solve_rows, solve_upper, transposed
from ...records.direct import System


@entry
def factor(system: System) -> None:
    """In place."""
    bodies, blocks, links, columns, fill = system.bodies, system.blocks, system.links, system.columns, 0
    for index in system.order:
        body = bodies[index]
        body.diagonal = cholesky(body.diagonal)
        for place in range(body.column_start, body.column_stop):
            block, other = blocks[columns[place] >> 1], bodies[links[columns[place]].other]
            block.matrix = solve_rows(body.diagonal, block.matrix)
            other.diagonal = less_square(other.diagonal, block.matrix)
        for first in range(body.column_start, body.column_stop - 1):
            for second in range(first + 1, body.column_stop):
                later, earlier = columns[first], columns[second]
                if bodies[links[later].other].place < bodies[links[earlier].other].place:
                    later, earlier = earlier, later
                block, fill = blocks[system.fills[fill]], fill + 1
                block.matrix = less_product(block.matrix, blocks[later >> 1].matrix, blocks[earlier >> 1].matrix)


@entry
def substitute(system: System) -> None:
    """Turn the impulse in each body's `change` into the change of motion that all of them cause."""
    bodies, blocks, links, columns = system.bodies, system.blocks, system.links, system.columns
    for index in system.order:
        body = bodies[index]
        body.change = change = solve_lower(body.diagonal, body.change)
        for place in range(body.column_start, body.column_stop):
            bodies[links[columns[place]].other].change -= blocks[columns[place] >> 1].matrix @ change
    for rank in range(system.order.count - 1, -1, -1):
        body = bodies[system.order[rank]]
        change = body.change
        for place in range(body.column_start, body.column_stop):
            other = bodies[links[columns[place]].other]
            change -= transposed(blocks[columns[place] >> 1].matrix) @ other.change
        body.change = solve_upper(body.diagonal, change)
