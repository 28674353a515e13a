"""What a register that has no equal in the other design may be, going by simulation."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial, reduce
from itertools import chain, combinations, islice
from operator import and_, or_

from paircoder_rtl.formal.aig import FALSE, TRUE, Aig
from paircoder_rtl.formal.traffic import Traffic

_MOST_TERMS = 16
_WIDER = 2
_SAMPLES = 128
_FEWEST_VALUES = 4


class Relations:
    """Finds a guard under which a word is its namesake, a sum of words and a constant, or a one-hot code.

    That takes in data that is equal only while valid, a count run backwards, and the fill level of a FIFO.
    """

    def __init__(self, aig: Aig, traffic: Traffic, guards: Iterable[int]) -> None:
        self._aig, self._traffic = aig, traffic
        literals = (TRUE, *(guard ^ sign for guard in guards for sign in (0, 1)))
        self._guards = sorted(((traffic.seen(g), g) for g in literals), key=lambda pair: -pair[0].bit_count())
        self._sampled = cache(self._sample)

    def find(self, word: list[int], namesake: list[int], others: list[list[int]]) -> tuple[list[int], int]:
        """The literals of its value, if it has one, and the guard that holds most often."""
        seen, everywhere = self._traffic.seen, self._traffic.everywhere
        own = list(map(seen, word))
        best: tuple[Callable[[], list[int]], int] = list, FALSE
        most = 0
        for expected, build in self._candidates(word, namesake, others):
            wrong = reduce(or_, (a ^ b for a, b in zip(own, expected, strict=True)))
            when, guard = next(((when, g) for when, g in self._guards if not when & wrong), (0, FALSE))
            if when.bit_count() > most and any(0 != bit & when != when for bit in own):
                best, most = (build, guard), when.bit_count()
                if when == everywhere:
                    break
        return best[0](), best[1]

    def _candidates(
        self, word: list[int], namesake: list[int], others: list[list[int]]
    ) -> Iterator[tuple[list[int], Callable[[], list[int]]]]:
        """What the word would have been in the traffic, and how to make the gates for that."""
        seen, aig = self._traffic.seen, self._aig
        for terms in chain([[namesake]] if namesake else [], self._likely(word, others)):
            yield reduce(_plus, (list(map(seen, term)) for term in terms)), partial(reduce, aig.add, terms)
        if len(word) > 2 and any(value.bit_count() == 1 for value in self._sampled(tuple(word))):
            for code in (each for each in others if 0 <= len(each) - (len(word) - 1).bit_length() <= 1):
                states = [[bit ^ (~n >> at & 1) for at, bit in enumerate(code)] for n in range(len(word))]
                yield [reduce(and_, map(seen, each)) for each in states], partial(list, map(aig.all, states))

    def _likely(self, word: list[int], others: list[list[int]]) -> Iterator[list[list[int]]]:
        """Terms whose sum fits many different samples. A term that is taken away is inverted."""
        width, own = len(word), self._sampled(tuple(word))
        if len(set(own)) < _FEWEST_VALUES:
            return
        near = [other for other in others if -1 <= len(other) - width <= _WIDER and len(other) > 1]
        fitted = ([*other, FALSE][:width] for other in near)
        moving = islice((each for each in fitted if len(set(self._sampled(tuple(each)))) > 1), _MOST_TERMS)
        signed = [[bit ^ sign for bit in term] for term in moving for sign in (0, 1)]
        pairs = (pair for pair in combinations(signed, 2) if pair[0][0] ^ pair[1][0] > 1)
        for terms in chain(([term] for term in signed), pairs):
            rows = set(zip(own, *(self._sampled(tuple(term)) for term in terms), strict=True))
            offsets = Counter((row[0] - sum(row[1:])) % (1 << width) for row in rows)
            offset, count = offsets.most_common(1)[0]
            # In a narrow word one offset in a few fits by chance.
            if count >= max(_FEWEST_VALUES, len(rows) * max(0.125, min(0.75, 4 / 2**width))):
                yield [*terms, [offset >> at & 1 for at in range(width)]]

    def _sample(self, word: tuple[int, ...]) -> list[int]:
        total = self._traffic.everywhere.bit_length()
        rows = [self._traffic.seen(bit).to_bytes(total // 8, "little") for bit in word]
        places = range(0, total, total // _SAMPLES | 1)
        return [sum((row[at >> 3] >> (at & 7) & 1) << n for n, row in enumerate(rows)) for at in places]


def _plus(a: list[int], b: list[int]) -> list[int]:
    """Bit by bit, in every sample at once."""
    total, carry = [], 0
    for x, y in zip(a, b, strict=True):
        total.append(x ^ y ^ carry)
        carry = x & y | carry & (x ^ y)
    return total
