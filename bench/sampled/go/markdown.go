// Renders Markdown as HTML, with goldmark.
package main

import (
	"io"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
)

var markdown = goldmark.New(goldmark.WithExtensions(extension.GFM))

func process(text []byte, out io.Writer) error {
	return markdown.Convert(text, out)
}
