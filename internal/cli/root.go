package cli

import (
	"github.com/spf13/cobra"

	"github.com/metier/metier/internal/scope"
)

type constructor func(*factory) *cobra.Command

type group struct {
	title    string
	commands []constructor
}

// groups lists every command, in the order of the help.
func groups() []group {
	return []group{
		{"Install", []constructor{
			initCommand,
			thenIndex(addCommand),
			thenIndex(installCommand),
			thenIndex(updateCommand),
			outdatedCommand,
			removeCommand,
			thenIndex(syncCommand),
			thenIndex(importCommand),
			thenIndex(undoCommand),
			historyCommand,
		}},
		{"Inspect", []constructor{
			listCommand,
			showCommand,
			readCommand,
			diffCommand,
			verifyCommand,
			doctorCommand,
			contextCommand,
			searchCommand,
		}},
		{"Manage", []constructor{
			enableCommand,
			disableCommand,
			pinCommand,
			unpinCommand,
			archiveCommand,
			restoreCommand,
		}},
		{"Author", []constructor{
			newCommand,
			draftCommand,
			promoteCommand,
			patchCommand,
			validateCommand,
			testCommand,
			scanCommand,
			publishCommand,
		}},
		{"For agents", []constructor{
			matchCommand,
			loadCommand,
			needCommand,
			mcpCommand,
			catalogCommand,
			thenIndex(connectCommand),
			hookCommand,
		}},
		{"Run", []constructor{
			runCommand,
			toolCommand,
			policyCommand,
		}},
		{"Other", []constructor{
			serveCommand,
			packCommand,
			learnCommand,
			vaultCommand,
			cacheCommand,
			versionCommand,
			completionCommand,
		}},
	}
}

// groupsFor is groups, but for the hook, which runs on every prompt and so builds no other command.
func groupsFor(args []string) []group {
	if len(args) > 0 && args[0] == hookName {
		return []group{{"For agents", []constructor{hookCommand}}}
	}
	return groups()
}

// everyday names the commands that `metier --help` describes, in its order. It only names the others.
var everyday = []string{
	"add", "install", "update", "remove", "import", "undo",
	"search", "list", "show", "verify", "doctor", "context",
	"new", "publish", "connect", "run",
}

func rootCommand(f *factory) *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "metier",
		Short: "The package manager for agent skills",
		Long: `metier installs skills from git into every agent you use, locks them so that
each clone gets the same bytes, and can undo any change that it makes.`,
		Example: `metier add anthropics/skills  # choose from a repository's skills
metier install  # get what metier.lock names
metier undo  # take back the last change`,
		Version:           buildOf(f.process.Version).Version,
		SilenceErrors:     true,
		SilenceUsage:      true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error { return f.checkFlags(cmd) },
	}
	root.CompletionOptions.SetDefaultShellCompDirective(cobra.ShellCompDirectiveNoFileComp)
	root.SetVersionTemplate("metier {{.Version}}\n")
	root.SetFlagErrorFunc(flagError)
	root.SetHelpFunc(func(cmd *cobra.Command, _ []string) { printHelp(f.Out, cmd, false) })
	root.SetHelpCommand(helpCommand(f))
	root.Flags().Bool("version", false, "print the version")

	flags := root.PersistentFlags()
	flags.SortFlags = false
	flags.StringVarP(&f.dir, "directory", "C", "", "run as if started in `DIR`")
	flags.BoolVarP(&f.global, "global", "g", false, "use your own scope, shared by all projects")
	flags.StringVar(&f.scopeName, "scope", "", "use this `SCOPE`: directory, project, global, …")
	flags.StringVar(&f.persona, "persona", "", "also see this persona's skills (`ID`, or $METIER_PERSONA)")
	flags.StringVar(&f.session, "session", "", "also see this session's skills (`ID`, or $METIER_SESSION)")
	flags.BoolVarP(&f.yes, "yes", "y", false, "never ask; confirm where a command would")
	flags.BoolVar(&f.json, "json", false, "print the result as JSON")
	flags.BoolVar(&f.offline, "offline", false, "use only the cache and local folders")
	flags.BoolP("help", "h", false, "show help")
	completeFlag(root, "directory", completeFolders)
	completeFlag(root, "scope", completeFrom(scope.Kinds()))

	var commands []*cobra.Command
	for _, g := range groupsFor(f.process.Args) {
		root.AddGroup(&cobra.Group{ID: g.title, Title: g.title})
		for _, construct := range g.commands {
			cmd := construct(f)
			cmd.GroupID = g.title
			commands = append(commands, cmd)
		}
	}
	return parent(root, commands...)
}

// parent gives cmd its subcommands. It refuses any other word, and alone shows its help unless it has a RunE.
// A subcommand without Args takes the arguments that its usage line names.
func parent(cmd *cobra.Command, subcommands ...*cobra.Command) *cobra.Command {
	for _, sub := range subcommands {
		if sub.Args == nil {
			sub.Args = takesUsage
		}
		cmd.AddCommand(sub)
	}
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if len(args) > 0 {
			return unknownCommand(cmd, args[0])
		}
		return nil
	}
	if cmd.RunE == nil {
		cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	}
	return cmd
}
