// Reads the tokens of an HTML page and writes them again, with the library's encoding/xml.
package main

import (
	"bytes"
	"encoding/xml"
	"io"
)

func process(text []byte, out io.Writer) error {
	decoder, encoder := xml.NewDecoder(bytes.NewReader(text)), xml.NewEncoder(out)
	decoder.Strict, decoder.AutoClose, decoder.Entity = false, xml.HTMLAutoClose, xml.HTMLEntity
	for {
		token, err := decoder.Token()
		// A page need not close all of its elements.
		if err != nil && decoder.InputOffset() == int64(len(text)) {
			return encoder.Flush()
		}
		if err == nil {
			err = encoder.EncodeToken(token)
		}
		if err != nil {
			return err
		}
	}
}
