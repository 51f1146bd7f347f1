package intent

import (
	"slices"
	"strings"
	"unicode"

	"github.com/flow/flow/internal/lazy"
)

var (
	// notProse is quoted text, acronyms, the end of "I've", and names from the code.
	notProse  = lazy.Regexp(`"[^"]*"|“[^”]*”|\B'[^']*'\B|[\w./-]*(?:[_/(\d]|\w\.\w|[a-z][A-Z])[\w./()-]*|\b[A-Z]{2,3}\b|['’]ve\b`)
	proseWord = lazy.Regexp(`[\p{Latin}]+|[^\p{Latin}\P{L}]+`)

	// Words that other languages share or borrow, such as "in", "a" and "test", are in neither list.
	englishWords = strings.Fields("the and to of for with that this it is are be not should must from on by at when if but then all its them you we " +
		"please make add remove delete change update use keep rename implement write support handle return tidy clean move new now only after into why what how " +
		"fix thanks thank can could would have has does there my our your some also just")
	otherWords = strings.Fields("der das den dem und nicht ist ein eine einen bitte mit zu auch entferne entfernen loesche " + // German
		"el los las del que por para una con sus elimina eliminar borra borrar quita quitar actualiza actualizar " + // Spanish
		"le les des du et une est pour avec dans pas supprime supprimer supprimez enlever " + // French
		"uma com da dos seu remova apague apagar exclua excluir atualize il di che della gli anche rimuovi rimuovere cancella aggiorna " + // Portuguese and Italian
		"het een van niet voor verwijder verwijderen och att inte bort og ikke fjern slet slett poista " + // Dutch and Nordic
		"yang dan untuk dari ini hapus bir ve sil nie jest oraz de la") // Indonesian, Turkish and Polish
)

// HasOtherLanguage reports whether some sentence is not English, and so may ask for anything.
func (t Text) HasOtherLanguage() bool {
	return t.once(question{name: "other language"}, func() bool { return slices.ContainsFunc(t.sentences, isOtherLanguage) })
}

func isOtherLanguage(sentence string) bool {
	var english, other int
	found := proseWord().FindAllString(strings.ToLower(notProse().ReplaceAllString(sentence, " ")), -1)
	for _, word := range found {
		letters := []rune(word)
		switch {
		case slices.Contains(englishWords, word):
			english++
		case !unicode.Is(unicode.Latin, letters[0]):
			// Some scripts have no spaces, and one letter alone is a symbol.
			other += (len(letters) + 2) / 4
		case len(letters) < len(word) || slices.Contains(otherWords, word):
			other++
		}
	}
	return other > english
}
