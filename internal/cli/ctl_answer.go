package cli

import (
	"io"
	"strings"

	"golang.org/x/term"

	"github.com/tabstep/tabstep/session"
)

const maxSecretAnswer = 64 << 10

// completeAnswer reads a secret answer from standard input, so that it is in no
// process list and no shell history.
func completeAnswer(c console, command *session.Command) error {
	switch {
	case !command.Secret && command.Text == "":
		return usagef("give the answer, as in: tabstep ctl answer %s TEXT; or --secret, to read it from standard input", command.ID)
	case !command.Secret:
		return nil
	case command.Text != "":
		return usagef("with --secret the answer is read from standard input; leave it out of the command line")
	}
	var answer []byte
	var err error
	if keyboard := terminal(c.Stdin); keyboard != nil {
		c.notef("type the answer, which is not shown, and press enter")
		answer, err = term.ReadPassword(int(keyboard.Fd()))
	} else {
		answer, err = io.ReadAll(io.LimitReader(c.Stdin, maxSecretAnswer+1))
	}
	switch command.Text = strings.TrimRight(string(answer), "\r\n"); {
	case err != nil:
		return err
	case len(answer) > maxSecretAnswer:
		return usagef("the answer is longer than %d KiB; give only the secret itself", maxSecretAnswer>>10)
	case command.Text == "":
		return usagef(`standard input was empty; give the answer as in: printf %%s "$CODE" | tabstep ctl answer %s --secret`, command.ID)
	}
	return nil
}
