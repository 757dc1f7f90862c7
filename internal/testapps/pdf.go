package testapps

import "fmt"

// PDF returns a file of one page that is drawn by the commands. Its font /F1 is Helvetica.
func PDF(commands string) []byte {
	objects := []string{
		"<</Type/Catalog/Pages 2 0 R>>",
		"<</Type/Pages/Kids[3 0 R]/Count 1>>",
		"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R/Resources<</Font<</F1 5 0 R>>>>>>",
		fmt.Sprintf("<</Length %d>>stream\n%s\nendstream", len(commands), commands),
		"<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
	}
	file, table := []byte("%PDF-1.4\n"), "xref\n0 6\n0000000000 65535 f \n"
	for i, object := range objects {
		table += fmt.Sprintf("%010d 00000 n \n", len(file))
		file = fmt.Appendf(file, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Appendf(file, "%strailer<</Size 6/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF", table, len(file))
}
