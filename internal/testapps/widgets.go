package testapps

// Editors, masks and other widgets, each with a script that a page can load as it is.
const (
	Quill       Package = "quill@2.0.3"
	Trix        Package = "trix@2.1.19"
	Ace         Package = "ace-builds@1.45.2"
	CodeMirror5 Package = "codemirror@5.65.18"
	IMask       Package = "imask@7.6.1"
	Inputmask   Package = "inputmask@5.0.9"
	TomSelect   Package = "tom-select@2.6.2"
	Sortable    Package = "sortablejs@1.15.7"
)
