package language

import (
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/parser"

	"condp/internal/prose"
	"condp/internal/syntax"
	"condp/numerics/equation"
)

// ParseExpr reads one expression. Its error is an [*syntax.Error].
func ParseExpr(text string) (*equation.Expr, error) {
	tokens, err := tokenise(text, 1)
	if err != nil {
		return nil, err
	}
	return expression(tokens)
}

// expression reads all the tokens but the last, which ends it.
//
// expr's parser builds the tree. It has keywords and literals of its own, so it is
// shown each name and number as "_", and each sign as one character. Token i stands at 2i in that text.
func expression(tokens []token) (*equation.Expr, error) {
	if err := checkOrder(tokens); err != nil {
		return nil, err
	}
	if err := checkChains(tokens); err != nil {
		return nil, err
	}
	masked := make([]string, len(tokens)-1)
	for i := range masked {
		masked[i] = "_"
		if tokens[i].kind == sign {
			masked[i] = tokens[i].text[:1]
		}
	}
	tree, err := parser.Parse(strings.Join(masked, " "))
	if err != nil {
		return nil, tokens[0].Errorf("the expression is too intricate to read; name parts of it on lines of their own")
	}
	return convert(tree.Node, tokens, 1)
}

// checkOrder finds the token that cannot follow the one before it, so as to say
// more than the parser would.
func checkOrder(tokens []token) error {
	var open []int // the brackets
	wantsValue := true
	for i, t := range tokens {
		before, last := tokens[max(i, 1)-1], i == len(tokens)-1
		inCall := len(open) > 0 && open[len(open)-1] > 0 && tokens[open[len(open)-1]-1].kind == word
		switch {
		case wantsValue && (last || t.compares() || t.is("*", "/", "^", ",") || t.is(")") && (!inCall || !before.is("("))):
			return t.Errorf("a number, a name or a bracket is missing before %s", t)
		case last && len(open) > 0:
			return tokens[open[len(open)-1]].Errorf(`this bracket is never closed; add a ")"`)
		case last:
		case t.is("'"):
			return t.Errorf("a derivative can only begin a line; for a second one, add a state, as in x' = v and v' = -x")
		case t.is("[", "]"):
			return t.Errorf("write round brackets, and put a name that has square ones in `backticks`")
		case t.is("=") && len(open) > 0:
			return t.Errorf("the comparisons are <, <=, > and >=")
		case !wantsValue && t.kind == word && (t.text == "and" || t.text == "or"):
			return t.Errorf(joining)
		case t.is("=", "->"):
			return t.Errorf("%s cannot stand inside an expression; write one equation a line", t)
		case !wantsValue && (t.kind != sign || t.is("(") && before.kind != word):
			if before.kind == word && t.kind == word {
				return t.Errorf("an operator is missing; write %s*%s, or %s if that is one name", before, t, syntax.Quote(before.text+" "+t.text))
			}
			return t.Errorf("an operator is missing before %s; write * to multiply", t)
		case t.is("("):
			open = append(open, i)
		case t.is(")") && len(open) == 0:
			return t.Errorf(`this bracket was never opened; remove it, or add a "("`)
		case t.is(")"):
			open = open[:len(open)-1]
		case t.is(",") && !inCall:
			return t.Errorf("a comma only parts a function's arguments; write decimals with a point")
		}
		wantsValue = t.kind == sign && !t.is(")")
	}
	return nil
}

// joining is the advice on "and" and "or".
const joining = "write (t > 1)*(t < 2) where both comparisons must hold, and max(t < 1, t > 2) where either may"

// checkChains refuses a < b < c. The tokens' brackets match.
func checkChains(tokens []token) error {
	compared := []bool{false} // in the current argument of each open bracket
	for _, t := range tokens {
		switch inner := len(compared) - 1; {
		case t.is("("):
			compared = append(compared, false)
		case t.is(")"):
			compared = compared[:inner]
		case t.compares() && compared[inner]:
			return t.Errorf("comparisons cannot be chained; " + joining)
		case t.compares() || t.is(","):
			compared[inner] = t.compares()
		}
	}
	return nil
}

func convert(node ast.Node, tokens []token, depth int) (*equation.Expr, error) {
	i := node.Location().From / 2
	t := tokens[i]
	if depth > maxDepth {
		return nil, t.Errorf("operations are nested more than %d deep; name an inner part on a line of its own", maxDepth)
	}
	e := &equation.Expr{At: t.Place}
	var args []ast.Node
	switch node := node.(type) {
	case *ast.UnaryNode:
		if t.is("+") {
			return convert(node.Node, tokens, depth+1)
		}
		if _, leaf := node.Node.(*ast.IdentifierNode); leaf && tokens[i+1].kind == number {
			e.Value = -tokens[i+1].value
			return e, nil
		}
		e.Op, args = syntax.Neg, []ast.Node{node.Node}
	case *ast.BinaryNode:
		e.Op, args = syntax.Op(slices.Index(syntax.Spellings[:], strings.Replace(t.text, ">", "<", 1))), []ast.Node{node.Left, node.Right}
		e.Mirrored = t.is(">", ">=")
	case *ast.CallNode:
		var err error
		if e.Op, err = function(t, len(node.Arguments)); err != nil {
			return nil, err
		}
		args = node.Arguments
	default:
		e.Value = t.value
		if t.kind == word {
			e.Op, e.Name = syntax.Name, t.text
		}
	}
	for k, node := range args {
		inner := depth + 1
		if k == 0 && (e.Op == syntax.Add || e.Op == syntax.Sub) {
			inner = depth
		}
		arg, err := convert(node, tokens, inner)
		if err != nil {
			return nil, err
		}
		if e.Op == syntax.Network && arg.Op != syntax.Name {
			return nil, arg.At.Errorf("the arguments of nn are names, as in nn(x, y); nn() sees every state and input")
		}
		e.Args = append(e.Args, arg)
	}
	if e.Mirrored {
		slices.Reverse(e.Args)
	}
	return e, nil
}

// otherSpellings say how to write functions that other languages have.
var otherSpellings = map[string]string{
	"ln": "log(x)", "log10": "log(x)/log(10)", "log2": "log(x)/log(2)", "pow": "x^y", "tan": "sin(x)/cos(x)",
	"sinh": "(exp(x) - exp(-x))/2", "cosh": "(exp(x) + exp(-x))/2", "relu": "max(x, 0)", "sigmoid": "1/(1 + exp(-x))",
	"lap": "lap(u), of a channel alone and with no spaces", "laplacian": "lap(u)", "dx": "u_x", "diff": "u_x or u_xx",
	"sgn": "sign(x)", "ifelse": "if(x > 0, a, b)", "where": "if(x > 0, a, b)", "heaviside": "(x > 0)",
}

// reserved are the functions that must be declared to serve as parameters. The others are
// functions only before a bracket.
var (
	reserved  = syntax.Spellings[syntax.Exp : syntax.Network+1]
	functions = slices.Concat(reserved, syntax.Spellings[syntax.Sign:])
)

// function returns the operation that t names, if it takes so many arguments.
func function(t token, args int) (syntax.Op, error) {
	op, known := syntax.Op(slices.Index(syntax.Spellings[:], t.text)), slices.Contains(functions, t.text)
	switch {
	case otherSpellings[t.text] != "":
		return 0, t.Errorf("there is no function %s; write %s", t, otherSpellings[t.text])
	case !known && prose.Nearest(t.text, functions) != "":
		return 0, t.Errorf("there is no function %s; did you mean %s?", t, prose.Nearest(t.text, functions))
	case !known:
		return 0, t.Errorf("there is no function %s; to multiply, write %s*(...). The functions are %s", t, t, strings.Join(functions, ", "))
	case (op == syntax.Min || op == syntax.Max) && args != 2:
		return 0, t.Errorf("%s takes two arguments, as in %s(x, 0)", t, t)
	case op == syntax.If && args != 3:
		return 0, t.Errorf("if takes three arguments, as in if(t > lag, k, 0)")
	case (op < syntax.Min || op == syntax.Sign) && args != 1:
		return 0, t.Errorf("%s takes one argument, as in %s(x)", t, t)
	}
	return op, nil
}
