from itertools import pairwise

import pytest

from mixclimb.translate.chunks import sentence_starts


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("en", "The poem was printed in vol. 4 of the collected works.|It sold well."),
        ("en", "See Fig. 3, Figs. 4 and 5, pp. 12-14, No. 5 and para. 7 of the report."),
        ("en", "See Vol. IV, Eq. (3), Ch. 2, Suppl. S1 and App. B for the proof."),
        ("en", "As Smith et al. (2020) and Lee et al. [3] show, it is approx. 3 km or approx. $40."),
        ("en", "It lasts approx. three hours, incl. breaks, at a temp. of 20 degrees."),
        ("en", "It is in the Xanth. 12, as the Rhod. 3."),
        ("en", "J. R. R. Tolkien met John F. Kennedy, Capt. Cook and Prof. Lee."),
        ("en", "By Corol. 2 and Alg. 1 it holds, as Suppl. Fig. 3 shows."),
        ("en", "So did I.|Then we left."),
        ("en", "The bridge is red.|4 of them are left."),
        ("en", "It took 5 ms.|Then it stopped."),
        ("en", "They sell figs, pears, etc.|The shop is new."),
        ("en", "He said no.|They left in 2020.|Nobody came."),
        ("de", "Im 19. Jahrhundert kam z. B. Bd. 4 beim 2. Versuch.|Er war 19.|Dann ging er."),
        ("fr", "Voir chap. 3 et M. Dupont, env. 20 pages.|Il est parti."),
        ("es", "Ver pág. 3 y el Sr. Ruiz, aprox. 4 veces.|Luego salió."),
        ("ru", "См. рис. 3 и табл. 2, как писал А. С. Пушкин.|Он ушёл."),
        ("pl", "Zob. rys. 3 i prof. Nowak.|On wyszedł."),
        ("cs", "Dne 3. října viz obr. 3 zde.|Pak odešel."),
    ],
)
def test_sentences_end_only_at_the_bars(language, text):
    whole = text.replace("|", " ")
    edges = [0, *sentence_starts(whole, language), len(whole)]
    assert [whole[start:end].strip() for start, end in pairwise(edges)] == text.split("|")
